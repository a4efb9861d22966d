"""From fields to stored columns: pseudonyms in, secrets out."""
