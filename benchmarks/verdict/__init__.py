"""Whether the verdict, the intervals and the explanation hold on generated tables, and what they cost."""
