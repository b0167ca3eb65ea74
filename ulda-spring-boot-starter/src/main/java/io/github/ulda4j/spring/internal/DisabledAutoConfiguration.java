package io.github.ulda4j.spring.internal;

import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.storage.StorageAdapter;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;

/**
 * Lets an application that injects {@link Administration} start with the server turned off. Every
 * call fails, because an erasure or an export that found no records would pass for a success.
 */
@AutoConfiguration
@ConditionalOnProperty(name = "ulda.enabled", havingValue = "false")
@ConditionalOnMissingBean({UldaServer.class, Administration.class})
public final class DisabledAutoConfiguration {
  DisabledAutoConfiguration() {}

  @Bean
  Administration uldaAdministration() {
    return new Administration() {
      @Override
      protected StorageAdapter storage() {
        throw new IllegalStateException(
            "ulda.enabled is false, so this application cannot reach the records. Turn it on, or"
                + " declare the bean Administration.of(storage).");
      }
    };
  }
}
