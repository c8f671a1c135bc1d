"""Model families: masks in, scores and losses out."""
