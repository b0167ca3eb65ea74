package io.github.ulda4j.examples.spring;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.Access;
import io.github.ulda4j.AccessRule;
import io.github.ulda4j.Action;
import io.github.ulda4j.Decision;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.Quota;
import io.github.ulda4j.Sharing;
import io.github.ulda4j.examples.spring.Members.Member;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.ConnectionPolicy;
import java.security.Principal;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.jdbc.core.simple.JdbcClient;

/** What the server asks the application: who connects, for which tenant, and to do what. */
@Configuration(proxyBeanMethods = false)
class Rules {
  /** The owner for whom everyone acts who is not a member. It never has a record. */
  private static final String VISITORS = "visitors";

  private final Members members;
  private final Grants grants;

  Rules(Members members, Grants grants) {
    this.members = members;
    this.grants = grants;
  }

  @Bean
  ConnectionPolicy membersAndVisitors() {
    return handshake -> {
      if (handshake.auth().get("link") instanceof String token) {
        return grants
            .findLink(token)
            .map(link -> Admission.acceptUntil(link, link.expiresAt()))
            .orElse(Admission.refuse("The link is wrong or has expired"));
      }
      Principal user = handshake.user();
      return user != null && members.find(user).isPresent()
          ? Admission.accept()
          : Admission.refuse("Log in first");
    };
  }

  @Bean
  Ownership tenantsOwnRecords(JdbcClient jdbc) {
    return Ownership.by(user -> members.find(user).map(Member::tenant).orElse(VISITORS))
        .withSharing(Sharing.BY_POLICY)
        .withQuotas(
            tenant ->
                jdbc.sql(
                        """
                        SELECT quota_records AS records, quota_bytes AS bytes FROM tenants
                        WHERE id = ? AND closed_at IS NULL\
                        """)
                    .param(tenant)
                    .query(Quota.class)
                    .optional()
                    .orElse(new Quota(0, 0)));
  }

  /**
   * The server also asks this before it sends a watcher a change. Nothing is cached, so a share
   * ends with the deletion of its row, on every server.
   */
  @Bean
  AccessRule othersOnlyReadWhatIsShared() {
    return access -> {
      Principal user = requireNonNull(access.principal());
      boolean writesAsGuest = false;
      for (Access.Entry entry : access.entries()) {
        if (entry.action() == Action.CREATE) {
          writesAsGuest |= VISITORS.equals(access.owner());
          continue;
        }
        String owner = entry.stored().map(Access.Stored::owner).orElse(null);
        boolean isOwn = owner != null && owner.equals(access.owner());
        if (!isOwn && (owner == null || !grants.mayRead(user, owner, entry.id()))) {
          return Decision.deny(ErrorCode.NOT_FOUND);
        }
        writesAsGuest |= !isOwn && entry.action() != Action.READ;
      }
      return writesAsGuest ? Decision.deny(ErrorCode.INVALID_PROOF) : Decision.allow();
    };
  }
}
