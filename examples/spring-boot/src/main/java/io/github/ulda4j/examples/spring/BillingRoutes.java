package io.github.ulda4j.examples.spring;

import java.security.Principal;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/**
 * Reads the ledger. An entry has no member's name if the application made it, as with an expiry, or
 * if its member has been removed.
 */
@RestController
class BillingRoutes {
  /** The tenant stores the sum of its lines' growth. */
  record Line(@Nullable String member, long writes, long bytesWritten, long growth) {}

  record Write(@Nullable String member, String action, long version, long size, Instant time) {}

  private final Members members;
  private final JdbcClient jdbc;

  BillingRoutes(Members members, JdbcClient jdbc) {
    this.members = members;
    this.jdbc = jdbc;
  }

  @GetMapping("/bill")
  List<@Nullable Line> bill(Principal user) {
    return jdbc.sql(
            """
            SELECT m.name AS member, count(*) AS writes, sum(size) AS bytes_written,
              sum(size - previous_size) AS growth
            FROM ledger l LEFT JOIN members m ON m.id = l.member
            WHERE l.tenant = ? GROUP BY m.name ORDER BY m.name\
            """)
        .param(members.requireManager(user).tenant())
        .query(Line.class)
        .list();
  }

  @GetMapping("/records/{id}/history")
  List<@Nullable Write> history(Principal user, @PathVariable long id) {
    return jdbc.sql(
            """
            SELECT m.name AS member, action, version, size, time
            FROM ledger l LEFT JOIN members m ON m.id = l.member
            WHERE l.tenant = ? AND record = ? ORDER BY version DESC, time DESC LIMIT 100\
            """)
        .params(members.require(user).tenant(), id)
        .query(Write.class)
        .list();
  }
}
