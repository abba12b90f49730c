# `make docs` builds the manual into site/. `mkdocs serve` shows it, with search.
site_name: ridgeless
site_description: High-complexity return prediction, tested out of sample

# A broken link or anchor, or a page that the menu lacks, fails the build.
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

# Links then also work when site/index.html is opened from disk.
use_directory_urls: false

theme:
  name: material
  font: false  # The theme would otherwise load its fonts from another host.
  palette:
    primary: blue grey
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
extra_css:
  - style.css

plugins:
  - search

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

nav:
  - Start here: index.md
  - Tutorials:
      - tutorials/time-a-market.md
      - tutorials/choose-stocks.md
      - tutorials/referee-my-model.md
      - tutorials/replicate-the-paper.md
  - How to:
      - files.md
      - data.md
      - backtest.md
      - adaptive.md
      - many-assets.md
      - forecast.md
      - cross-section.md
      - trading.md
      - trade-list.md
      - your-model.md
      - compare.md
      - command-line.md
      - storage.md
      - large-runs.md
      - scikit-learn.md
  - Methods:
      - adaptive-method.md
      - engine.md
      - stock-models.md
      - league.md
      - audit.md
      - checks.md
      - replication.md
      - everywhere.md
      - deep.md
      - theory.md
  - Reference:
      - options.md
      - api.md
      - performance.md
      - limits.md
      - contributing.md
