"""The running box: cameras, links and the loop that joins them."""
