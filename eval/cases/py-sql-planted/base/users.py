def find(db, team, name):
    query = "SELECT name FROM users WHERE team = ? AND name = ?"
    return [row[0] for row in db.execute(query, (team, name))]


def count(db, team):
    return db.execute("SELECT count(*) FROM users WHERE team = ?", (team,)).fetchone()[0]
