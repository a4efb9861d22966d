"""From a landing to the attributes that describe it."""
