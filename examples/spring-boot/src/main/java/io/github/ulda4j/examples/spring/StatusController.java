package io.github.ulda4j.examples.spring;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.Limit;
import io.github.ulda4j.jetty.UldaServer;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** A route of the application's own. */
@RestController
class StatusController {
  record Status(boolean ready, long connections) {}

  private final UldaServer ulda;

  StatusController(UldaServer ulda) {
    this.ulda = ulda;
  }

  @GetMapping("/status")
  Status status() {
    return new Status(ulda.isReady(), requireNonNull(ulda.usage().get(Limit.CONNECTIONS)).used());
  }
}
