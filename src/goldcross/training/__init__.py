"""Students: how they are built, trained and exported."""
