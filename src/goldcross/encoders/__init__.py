"""Pretrained networks that turn images and prompts into vectors."""
