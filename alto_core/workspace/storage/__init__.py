"""The data folder of a dashboard: uploads, drafts, analyses and links."""
