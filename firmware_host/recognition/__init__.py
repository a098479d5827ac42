"""What `Recognizer` needs of the host: its pack, its threads and the latest gallery."""
