"""The Consistent Dual Adaptive Prototypical network (Cheng et al.). Equation numbers are the paper's."""
