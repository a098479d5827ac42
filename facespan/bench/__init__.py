"""What `facespan bench` measures. The benchmarks against other software build on it."""
