"""`ende extract --ray`: the same extractor in each worker of a Ray cluster."""
