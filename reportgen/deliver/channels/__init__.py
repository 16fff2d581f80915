"""One module for each `type` of entry, named for it, with its class as `CHANNEL`."""
