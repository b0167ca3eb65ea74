package io.github.ulda4j.internal.pipeline;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.internal.command.Entry;
import io.github.ulda4j.internal.command.Reply;
import io.github.ulda4j.storage.NewResource;
import java.util.ArrayList;
import java.util.List;

/** Stores new records. Their first witnesses are taken on trust, and nobody can be watching yet. */
final class CreateOperation extends WriteOperation {
  CreateOperation(Request request, List<Entry> entries) {
    super(request, entries);
  }

  @Override
  void write() {
    List<NewResource> batch = new ArrayList<>(entries.size());
    entries.forEach(
        entry -> batch.add(new NewResource(entry.witness(), requireNonNull(entry.payload()))));
    stages.storage.create(
        batch, bytes, created -> resume(() -> stored(created)), this::writeFailed);
  }

  private void stored(long[] created) {
    if (stages.settings.accessPolicy() == null) {
      announce(created);
      return;
    }
    // The host hears the IDs before their creator does, and may pass them on at once.
    Runnable tellHost = () -> committed(created, () -> announce(created));
    takeTurnOn(created, () -> claimOrder(created).found(new long[created.length], tellHost));
  }

  private void announce(long[] created) {
    for (long id : created) {
      subscribe(id, 0);
    }
    succeed(new Reply.Created(created));
  }
}
