package io.github.ulda4j.internal.pipeline;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Lifetime;
import io.github.ulda4j.LifetimePolicy;
import io.github.ulda4j.Quota;
import io.github.ulda4j.internal.protocol.Entry;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.protocol.Reply;
import io.github.ulda4j.internal.stages.publish.Sightings;
import io.github.ulda4j.internal.stages.queue.SessionQueue;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.Resource;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Stores new resources. Their first witnesses are taken on trust, and nobody can be watching yet.
 *
 * <p>The creates of one connection go to storage side by side, so that they can share a commit, and
 * are answered in arrival order. No create reveals its IDs while an earlier one is still in
 * storage, because another connection that used them would then wait for that call too.
 */
final class CreateOperation extends WriteOperation {
  private final SessionQueue.Place toReveal;
  private final SessionQueue.Place toAnswer;

  /**
   * With ownership or lifetimes, what others change from the storage call until the resources are
   * guarded.
   */
  private @Nullable Sightings sightings;

  private boolean overtaken;

  CreateOperation(Request request, List<Entry> entries) {
    super(request, entries);
    toReveal = context.createsToReveal.place(session);
    toAnswer = context.createsToAnswer.place(session);
  }

  /** A create waits for no resource, so its turn comes in the order of arrival. */
  @Override
  protected void takeTurn() throws Refusal {
    toReveal.join();
    toAnswer.join();
    super.takeTurn();
  }

  @Override
  void conclude(Step answer) {
    toReveal.leave();
    toAnswer.whenFirst(
        () -> {
          resume(answer);
          toAnswer.leave();
        });
  }

  @Override
  void begin() throws Refusal {
    String owner = context.owners.creator(session);
    authorizeWrite(
        owner == null
            ? () -> write(null, Quota.UNLIMITED)
            : () -> findQuotas(() -> Set.of(owner), quotas -> write(owner, quotas.apply(owner))));
  }

  private void write(@Nullable String owner, Quota quota) {
    List<NewResource> batch = new ArrayList<>(entries.size());
    for (Entry entry : entries) {
      batch.add(
          new NewResource(
              entry.witness(),
              requireNonNull(entry.payload()),
              owner,
              quota,
              Lifetime.unchanged(),
              session.principalName()));
    }
    LifetimePolicy policy = context.settings.lifetimes();
    if (policy == null) {
      store(batch, owner != null);
      return;
    }
    findLifetimes(
        policy,
        lifetimes -> {
          for (int i = 0; i < batch.size(); i++) {
            batch.set(i, batch.get(i).withLifetime(lifetimes.get(i)));
          }
          store(batch, true);
        });
  }

  /**
   * An administrator's listing or the sweeper may find a resource before its creator has the ID.
   */
  private void store(List<NewResource> batch, boolean canBeFound) {
    sightings = canBeFound ? context.order.sightings() : null;
    storage().create(batch, bytes, created -> resume(() -> stored(created)), this::writeFailed);
  }

  private void stored(long[] created) {
    alertSweeper();
    setCreatedIds(created);
    if (context.settings.accessPolicy() == null) {
      conclude(() -> announce(created));
    } else {
      toReveal.whenFirst(() -> resume(() -> reveal(created)));
    }
  }

  /** The host hears the IDs before their creator does, and may pass them on at once. */
  private void reveal(long[] created) {
    Runnable tellHost =
        () -> {
          toReveal.leave();
          committed(() -> announce(created));
        };
    takeTurnOn(
        created,
        () -> {
          checkSightings(created);
          claimOrder(created).found(new long[created.length], tellHost);
        });
  }

  private void checkSightings(long[] created) {
    overtaken |= sightings != null && sightings.includeAny(created);
    sightings = null;
  }

  private void announce(long[] created) {
    checkSightings(created);
    for (int i = 0; i < created.length; i++) {
      Entry entry = entries.get(i);
      subscribe(created[i], 0, session.owner());
      context.known.learn(
          new Resource(
              created[i], entry.witness(), requireNonNull(entry.payload()), 0, session.owner()));
    }
    succeed(new Reply.Created(created));
    if (overtaken) {
      session.closeAfterOutput(CloseReason.MISSED_CHANGE);
    }
  }
}
