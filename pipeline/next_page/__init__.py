"""Next-page prediction: n-grams, two rule learners and a champion. Arrays in, arrays out."""
