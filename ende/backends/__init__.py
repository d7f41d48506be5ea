"""What turns sentences and demonstrations into entities."""
