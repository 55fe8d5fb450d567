"""Raw text from wherever it is kept, as a stream of documents."""
