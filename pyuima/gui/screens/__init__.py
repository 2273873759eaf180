"""One module for each screen: `page` lays it out, `serve` connects it, and other functions describe its jobs."""
