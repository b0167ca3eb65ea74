package io.github.ulda4j.examples.spring;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.springframework.http.HttpStatus.CREATED;
import static org.springframework.http.HttpStatus.NOT_FOUND;
import static org.springframework.http.HttpStatus.NO_CONTENT;

import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.examples.spring.Members.Member;
import java.security.Principal;
import java.util.List;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** A tenant's life: it signs up, gains and loses members, and is erased. */
@RestController
class TenantRoutes {
  private final Administration admin;
  private final Members members;
  private final JdbcClient jdbc;

  TenantRoutes(Administration admin, Members members, JdbcClient jdbc) {
    this.admin = admin;
    this.members = members;
    this.jdbc = jdbc;
  }

  @PostMapping("/tenant")
  @ResponseStatus(CREATED)
  @Transactional
  void signUp(@RequestParam String username, @RequestParam String password) {
    String tenant =
        jdbc.sql("INSERT INTO tenants DEFAULT VALUES RETURNING id").query(String.class).single();
    members.add(tenant, username, password, true);
  }

  @PostMapping("/members")
  @ResponseStatus(CREATED)
  void addMember(Principal user, @RequestParam String username, @RequestParam String password) {
    members.add(members.requireManager(user).tenant(), username, password, false);
  }

  /** The records that the member wrote stay, since they are the tenant's. */
  @DeleteMapping("/members/{name}")
  @ResponseStatus(NO_CONTENT)
  void removeMember(Principal user, @PathVariable String name) {
    String tenant = members.requireManager(user).tenant();
    Member leaver =
        members
            .named(name)
            .filter(member -> member.tenant().equals(tenant) && !member.manager())
            .orElseThrow(() -> new ResponseStatusException(NOT_FOUND, "No such ordinary member"));
    jdbc.sql("DELETE FROM members WHERE id = ?").param(leaver.id()).update();
    admin.disconnect(leaver.id());
  }

  /** It is no transaction: the logins must have ended before clients are made to reconnect. */
  @DeleteMapping("/tenant")
  @ResponseStatus(NO_CONTENT)
  void close(Principal user) {
    String tenant = members.requireManager(user).tenant();
    jdbc.sql("UPDATE tenants SET closed_at = now() WHERE id = ?").param(tenant).update();
    erase(tenant);
  }

  /**
   * Erases again, after a crash or a write that was under way at the first attempt. A closed
   * tenant's ledger, which holds no names, is kept for 30 days for the last invoice.
   */
  @Scheduled(initialDelay = 1, fixedDelay = 10, timeUnit = MINUTES)
  void finishErasures() {
    List<String> closed =
        jdbc.sql("SELECT id FROM tenants WHERE closed_at IS NOT NULL")
            .query((row, n) -> row.getString(1))
            .list();
    for (String tenant : closed) {
      erase(tenant);
      jdbc.sql("DELETE FROM tenants WHERE id = ? AND closed_at < now() - interval '30 days'")
          .param(tenant)
          .update();
    }
  }

  private void erase(String tenant) {
    jdbc.sql("DELETE FROM members WHERE tenant = ?").param(tenant).update();
    admin.disconnect(tenant);
    admin.erase(tenant);
    jdbc.sql("DELETE FROM shares WHERE tenant = ?").param(tenant).update();
    jdbc.sql("DELETE FROM links WHERE tenant = ?").param(tenant).update();
  }
}
