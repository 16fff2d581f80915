"""Takes a written `Report` to where people read it. Nothing here knows how a check works."""
