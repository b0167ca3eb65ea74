package io.github.ulda4j.testkit;

import io.github.ulda4j.Access;
import io.github.ulda4j.Action;
import io.github.ulda4j.internal.protocol.RequestedAccess;
import java.security.Principal;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Makes an {@link Access}, to test a policy without a server. It equals the one a server makes. */
public final class AccessBuilder {
  private final List<Access.Entry> entries = new ArrayList<>();
  private @Nullable Principal principal;
  private @Nullable String owner;
  private boolean recheck;
  private String connectionId = "test";

  /** Starts with no principal and no entry. */
  public AccessBuilder() {}

  /** Sets who sends the command. */
  public AccessBuilder principal(Principal principal) {
    this.principal = principal;
    return this;
  }

  /** Adds a record, with the length of the payload to be written. */
  public AccessBuilder entry(Action action, long id, long size) {
    entries.add(new RequestedAccess.Item(action, id, size));
    return this;
  }

  /** Says what is stored of the record that was added last. */
  public AccessBuilder stored(@Nullable String recordOwner, long size, long version) {
    Access.Entry last = entries.remove(entries.size() - 1);
    Access.Stored stored = new RequestedAccess.StoredState(recordOwner, size, version);
    entries.add(
        new RequestedAccess.Item(last.action(), last.id(), last.size(), Optional.of(stored)));
    return this;
  }

  /** Sets the owner for whom the principal acts. */
  public AccessBuilder owner(String owner) {
    this.owner = owner;
    return this;
  }

  /** Makes it the server's {@linkplain Access#isRecheck question} about a watcher. */
  public AccessBuilder recheck() {
    recheck = true;
    return this;
  }

  /** Sets the connection's ID. The default is {@code test}. */
  public AccessBuilder connectionId(String connectionId) {
    this.connectionId = connectionId;
    return this;
  }

  /** Returns the request. */
  public Access build() {
    return new RequestedAccess(connectionId, principal, owner, List.copyOf(entries), recheck);
  }
}
