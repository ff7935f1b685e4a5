"""The OpenAPI document, and the routes of the pages."""
