"""The plugins of Koordinator 1.8. Only a profile that names one of them loads it."""
