"""From rows of text to interactions in CSR blocks: cast, describe, shuffle and split."""
