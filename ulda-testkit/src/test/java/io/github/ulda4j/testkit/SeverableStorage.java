package io.github.ulda4j.testkit;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.ChangeFeed.Listener;
import io.github.ulda4j.storage.StorageAdapter;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;

/** An adapter whose feed can be cut off. Each step is a method, so that a test can break it. */
class SeverableStorage extends OwningStorage implements Severable {
  final List<Consumer<Listener>> missed = new ArrayList<>();
  final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  Listener server;
  boolean severed;
  private boolean forgotten;

  SeverableStorage(SharedStorage.Store store) {
    super(store);
  }

  @Override
  public Optional<ChangeFeed> openFeed(Listener listener) {
    server = listener;
    return super.openFeed(
        new Listener() {
          @Override
          public long[] watched(long[] ids) {
            return ids;
          }

          @Override
          public void committed(List<Change> batch) {
            pass(heard -> heard.committed(batch));
          }

          @Override
          public void lost() {
            pass(Listener::lost);
          }

          @Override
          public void revoked(String principalName) {
            pass(heard -> heard.revoked(principalName));
          }
        });
  }

  private void pass(Consumer<Listener> news) {
    if (severed) {
      missed.add(news);
    } else {
      news.accept(server);
    }
  }

  @Override
  public StorageAdapter storage() {
    return this;
  }

  @Override
  public void sever() {
    synchronized (store) {
      severed = true;
    }
    raiseAlarm();
  }

  void raiseAlarm() {
    var unused = timer.scheduleWithFixedDelay(this::reportIfSevered, 0, 5, MILLISECONDS);
  }

  private void reportIfSevered() {
    synchronized (store) {
      if (severed) {
        server.lost();
      }
    }
  }

  @Override
  public void forgetMissed() {
    missed.clear();
    forgotten = true;
  }

  @Override
  public void restore() {
    synchronized (store) {
      severed = false;
      missed.forEach(this::pass);
      if (forgotten) {
        reportGap();
      }
    }
  }

  void reportGap() {
    server.lost();
    server.revocationsLost();
  }

  @Override
  public void close() {
    timer.shutdownNow();
  }
}
