package io.github.ulda4j.internal.protocol;

import io.github.ulda4j.Access;
import io.github.ulda4j.Action;
import io.github.ulda4j.storage.Metadata;
import io.github.ulda4j.storage.StoredWitness;
import java.security.Principal;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The one implementation of {@link Access}. */
public record RequestedAccess(
    @Nullable Principal principal,
    @Nullable String owner,
    List<Access.Entry> entries,
    boolean isRecheck)
    implements Access {
  public record Item(Action action, long id, long size, Optional<Access.Stored> stored)
      implements Access.Entry {
    public Item(Action action, long id, long size) {
      this(action, id, size, Optional.empty());
    }

    /** {@code found} is null for a resource that is absent or has not been looked up. */
    public static Access.Entry of(
        Action action, long id, long size, @Nullable StoredWitness found) {
      return new Item(action, id, size, Optional.ofNullable(found).map(StoredState::of));
    }

    @Override
    public String toString() {
      return "Entry[" + action + ", " + size + " bytes]";
    }
  }

  public record StoredState(@Nullable String owner, long size, long version)
      implements Access.Stored {
    static StoredState of(StoredWitness found) {
      Metadata metadata = found.metadata();
      return new StoredState(
          found.owner(), metadata == null ? -1 : metadata.size(), found.version());
    }
  }
}
