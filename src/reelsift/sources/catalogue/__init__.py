"""The catalogue: titles and attributes of items, under the ids that the events use."""
