"""Trains the finder: the patterns of pupils and nostrils, the scanner and the locator."""
