"""The recipe for Quire's built-in models. docs/model-card.md describes it."""
