package io.github.ulda4j.examples.spring;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.ulda4j.JournalConsumer;
import io.github.ulda4j.JournalEntry;
import java.security.Principal;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** Who may read a record outside its tenant: members who have a share, and visitors with a link. */
@Component("grants") // The journal stores a consumer's position under this name.
class Grants implements JournalConsumer {
  /** The principal of a visitor, who may read this one record. */
  record Link(String tenant, long record, Instant expiresAt) implements Principal {
    @Override
    public String getName() {
      return "visitor";
    }
  }

  private final JdbcClient jdbc;

  Grants(JdbcClient jdbc) {
    this.jdbc = jdbc;
  }

  /** A grant counts only if the record's present owner gave it. */
  boolean mayRead(Principal user, String owner, long record) {
    if (user instanceof Link link) {
      return link.record() == record && link.tenant().equals(owner);
    }
    return jdbc.sql(
            "SELECT EXISTS (SELECT FROM shares WHERE record = ? AND reader = ? AND tenant = ?)")
        .params(record, user.getName(), owner)
        .query(Boolean.class)
        .single();
  }

  void share(String tenant, long record, String reader) {
    jdbc.sql(
            """
            INSERT INTO shares (record, reader, tenant) VALUES (?, ?, ?)
            ON CONFLICT (record, reader) DO UPDATE SET tenant = excluded.tenant\
            """)
        .params(record, reader, tenant)
        .update();
  }

  void unshare(String tenant, long record, String reader) {
    jdbc.sql("DELETE FROM shares WHERE record = ? AND reader = ? AND tenant = ?")
        .params(record, reader, tenant)
        .update();
  }

  List<String> sharedWith(String reader) {
    return jdbc.sql("SELECT record FROM shares WHERE reader = ? ORDER BY record")
        .param(reader)
        .query((row, n) -> row.getString(1))
        .list();
  }

  /** Returns the link's secret token, of which only a hash is stored. */
  String add(Link link) {
    String token = UUID.randomUUID().toString();
    jdbc.sql(
            """
            INSERT INTO links (token_hash, record, tenant, expires_at)
            VALUES (sha256(?), ?, ?, ?)\
            """)
        .params(
            token.getBytes(UTF_8), link.record(), link.tenant(), Timestamp.from(link.expiresAt()))
        .update();
    return token;
  }

  Optional<Link> findLink(String token) {
    return jdbc.sql(
            """
            SELECT tenant, record, expires_at FROM links
            WHERE token_hash = sha256(?) AND expires_at > now()\
            """)
        .param(token.getBytes(UTF_8))
        .query(Link.class)
        .optional();
  }

  /** Forgets the grants of deleted records, as a foreign key would. Doing it twice is harmless. */
  @Override
  public void accept(List<JournalEntry> entries) {
    for (JournalEntry entry : entries) {
      if (entry.action() == JournalEntry.Action.DELETE) {
        jdbc.sql("DELETE FROM shares WHERE record = ?").param(entry.id()).update();
        jdbc.sql("DELETE FROM links WHERE record = ?").param(entry.id()).update();
      }
    }
  }
}
