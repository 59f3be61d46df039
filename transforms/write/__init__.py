"""Shards of Parquet and TFRecord, and the dropped rows."""
