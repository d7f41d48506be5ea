"""Long runs that lose nothing: resuming, estimates, summaries and the Batch API."""
