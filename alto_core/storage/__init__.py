"""The data folder of a dashboard: uploads, drafts, analyses, jobs and links."""
