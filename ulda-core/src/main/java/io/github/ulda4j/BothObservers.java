package io.github.ulda4j;

import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Two observers as one. The second is told even if the first throws. */
record BothObservers(ServerObserver first, ServerObserver second) implements ServerObserver {
  @Override
  public void commandFinished(String command, String outcome, long nanos) {
    tell(observer -> observer.commandFinished(command, outcome, nanos));
  }

  @Override
  public void refused(RefusalReason reason, @Nullable Limit limit) {
    tell(observer -> observer.refused(reason, limit));
  }

  @Override
  public void storageCalled(String call, int commands, long nanos) {
    tell(observer -> observer.storageCalled(call, commands, nanos));
  }

  @Override
  public void connectionClosed(CloseReason reason) {
    tell(observer -> observer.connectionClosed(reason));
  }

  @Override
  public void journalMeasured(Map<String, Long> lags) {
    tell(observer -> observer.journalMeasured(lags));
  }

  private void tell(Consumer<ServerObserver> event) {
    try {
      event.accept(first);
    } finally {
      event.accept(second);
    }
  }
}
