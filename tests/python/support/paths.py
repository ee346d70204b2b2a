"""Where the checkout and the fixtures are."""

from pathlib import Path

ROOT = Path(__file__).parents[3]
FIXTURES = ROOT / "tests" / "python" / "fixtures"
