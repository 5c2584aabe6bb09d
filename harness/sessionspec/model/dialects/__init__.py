"""One codec for each provider's API. docs/model.md gives the source of each rule that they enforce."""
