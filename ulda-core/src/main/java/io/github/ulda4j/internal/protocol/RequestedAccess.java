package io.github.ulda4j.internal.protocol;

import io.github.ulda4j.Access;
import io.github.ulda4j.Action;
import io.github.ulda4j.storage.Metadata;
import io.github.ulda4j.storage.StoredWitness;
import java.security.Principal;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The one implementation of {@link Access}. */
public record RequestedAccess(
    String connectionId,
    @Nullable Principal principal,
    @Nullable String owner,
    List<Access.Entry> entries,
    boolean isRecheck)
    implements Access {
  /** Leaves the connection out, so that a policy can keep its answers by their requests. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RequestedAccess that
        && Objects.equals(principal, that.principal)
        && Objects.equals(owner, that.owner)
        && entries.equals(that.entries)
        && isRecheck == that.isRecheck;
  }

  @Override
  public int hashCode() {
    return Objects.hash(principal, owner, entries, isRecheck);
  }

  /** Returns the resources that a command names, for one that was refused before any lookup. */
  public static List<Access.Entry> entriesOf(Command command) {
    if (command instanceof Command.Oversized oversized) {
      // Its list may be long enough to push everyone else's events out of the audit queue.
      return entriesOf(oversized.command()).stream().limit(ProtocolLimits.MAX_ENTRIES).toList();
    } else if (command instanceof Command.Write write) {
      return write.entries().stream().map(entry -> written(entry, entry.size())).toList();
    } else if (command instanceof Command.Append append) {
      return append.entries().stream().map(entry -> written(entry, entry.size())).toList();
    } else if (command instanceof Command.Part part) {
      return List.of(written(part.piece(), part.total()));
    } else if (command instanceof Command.Read read) {
      return Arrays.stream(read.ids()).mapToObj(RequestedAccess::read).toList();
    }
    return command instanceof Command.ReadFragment fragment
        ? List.of(read(fragment.id()))
        : List.of();
  }

  private static Access.Entry written(io.github.ulda4j.internal.protocol.Entry entry, long size) {
    return new Item(entry.action(), entry.id(), size);
  }

  private static Access.Entry read(long id) {
    return new Item(Action.READ, id, 0);
  }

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
