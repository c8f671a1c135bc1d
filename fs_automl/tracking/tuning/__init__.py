"""The record of one `tune`: its run, its files and its report."""
