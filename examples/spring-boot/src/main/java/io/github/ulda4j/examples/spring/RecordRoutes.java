package io.github.ulda4j.examples.spring;

import static java.util.Objects.requireNonNull;
import static org.springframework.http.HttpStatus.BAD_REQUEST;
import static org.springframework.http.HttpStatus.NOT_FOUND;
import static org.springframework.http.HttpStatus.NO_CONTENT;

import io.github.ulda4j.Lifetime;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.admin.Page;
import io.github.ulda4j.examples.spring.Grants.Link;
import io.github.ulda4j.storage.RecordInfo;
import java.security.Principal;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/**
 * What members do with records beside the protocol. {@link Administration} passes every rule, so
 * each route keeps to the records of its caller's tenant.
 */
@RestController
class RecordRoutes {
  static final int PAGE = 500;
  private static final Duration LONGEST_LINK = Duration.ofDays(30);

  /** An ID is a string, because it is too large for a JavaScript number. */
  record Listed(
      String id,
      long version,
      long size,
      @Nullable Instant writtenAt,
      @Nullable Instant expiresAt) {
    Listed(RecordInfo info) {
      this(
          Long.toString(info.id()),
          info.version(),
          info.size(),
          info.writtenAt(),
          info.expiresAt());
    }
  }

  record Listing(List<Listed> records, @Nullable String cursor) {}

  record Cleared(long deleted) {}

  record NewLink(String token, Instant expiresAt) {}

  private final Administration admin;
  private final Members members;
  private final Grants grants;
  private final Duration orphanAge;

  RecordRoutes(
      Administration admin,
      Members members,
      Grants grants,
      @Value("${vault.orphan-age}") Duration orphanAge) {
    this.admin = admin;
    this.members = members;
    this.grants = grants;
    this.orphanAge = orphanAge;
  }

  /** Tells a new device which records to read. */
  @GetMapping("/records")
  Listing list(Principal user, @RequestParam(required = false) @Nullable String cursor) {
    String tenant = members.require(user).tenant();
    try {
      Page<RecordInfo> page = admin.listByOwner(tenant, cursor, PAGE);
      return new Listing(
          page.items().stream().map(Listed::new).toList(), page.cursor().orElse(null));
    } catch (IllegalArgumentException wrongCursor) {
      throw new ResponseStatusException(BAD_REQUEST, "The cursor is not one of this listing's");
    }
  }

  /**
   * Deletes records that the client finds in no catalog, unless they show that somebody knows their
   * ID: by an update, even one that races with this call, or by a link. A young record is kept too,
   * since another device may be about to enter it in the catalog.
   */
  @PostMapping("/orphans")
  Cleared clearOrphans(Principal user, @RequestParam("id") Set<Long> ids) {
    Instant cutoff = Instant.now().minus(orphanAge);
    List<RecordInfo> orphans =
        admin
            .listByOwner(members.require(user).tenant(), null, PAGE)
            .andFollowing()
            .filter(record -> ids.contains(record.id()))
            .filter(record -> record.version() == 0 && record.expiresAt() == null)
            .filter(record -> requireNonNull(record.writtenAt()).isBefore(cutoff))
            .toList();
    return new Cleared(admin.deleteIfUnchanged(orphans));
  }

  @GetMapping("/shared")
  List<String> sharedWithMe(Principal user) {
    return grants.sharedWith(members.require(user).id());
  }

  @PutMapping("/records/{id}/readers/{name}")
  @ResponseStatus(NO_CONTENT)
  void share(Principal user, @PathVariable long id, @PathVariable String name) {
    grants.share(requireOwner(user, id), id, idOf(name));
  }

  @DeleteMapping("/records/{id}/readers/{name}")
  @ResponseStatus(NO_CONTENT)
  void unshare(Principal user, @PathVariable long id, @PathVariable String name) {
    grants.unshare(requireOwner(user, id), id, idOf(name));
  }

  /**
   * Opens a record to whoever has the token. The record expires with the link, so it is a copy that
   * the client has encrypted for this link alone.
   */
  @PostMapping("/links")
  NewLink link(Principal user, @RequestParam long copy, @RequestParam long seconds) {
    String tenant = requireOwner(user, copy);
    if (seconds < 1 || seconds > LONGEST_LINK.toSeconds()) {
      throw new ResponseStatusException(BAD_REQUEST, "A link lasts from a second to 30 days");
    }
    Instant end = Instant.now().plusSeconds(seconds).truncatedTo(ChronoUnit.MILLIS);
    // This commits by itself. It comes first, so that a crash leaves no copy that stays for ever.
    admin.setLifetime(Lifetime.until(end), copy);
    return new NewLink(grants.add(new Link(tenant, copy, end)), end);
  }

  /** Returns the user's tenant, if the record is one of that tenant's. */
  private String requireOwner(Principal user, long id) {
    String tenant = members.require(user).tenant();
    if (admin.find(id).filter(record -> tenant.equals(record.owner())).isEmpty()) {
      throw new ResponseStatusException(NOT_FOUND, "No such record");
    }
    return tenant;
  }

  private String idOf(String name) {
    return members
        .named(name)
        .orElseThrow(() -> new ResponseStatusException(NOT_FOUND, "No such member"))
        .id();
  }
}
