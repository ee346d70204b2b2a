"""Files of records: TFRecord, events and other input."""
