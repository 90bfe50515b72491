"""The benchmarks that need a model, and the command that runs any benchmark."""
