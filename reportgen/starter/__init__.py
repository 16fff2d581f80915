"""Works out a first checks.yaml from the data itself."""
