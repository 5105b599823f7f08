python3 -B - <<'END'
from static import resolve
try:
    path = resolve("/srv/site", "../site-secrets/key")
except PermissionError:
    raise SystemExit(0)
raise SystemExit(f"served {path}")
END
