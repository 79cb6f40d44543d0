"""Speed and memory targets, as ratios measured side by side. See docs/performance.md."""
