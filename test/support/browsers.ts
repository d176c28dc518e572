import { execFileSync } from 'node:child_process';
import { chromium } from 'playwright-core';
import puppeteer from 'puppeteer-core';

/** Throws if the program is not installed, so that a missing one fails. */
export const onPath = (name) => execFileSync('which', [name], { encoding: 'utf8' }).trim();

export const launchChromium = (args: string[] = []) =>
  chromium.launch({
    executablePath: process.env.CHROMIUM ?? onPath('chromium'),
    args: [
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
      '--disable-quic',
      ...args,
    ],
  });

/** Firefox has no one switch for background traffic, so whatever is left goes to the test's own server. */
export const launchFirefox = (ownPort: number) =>
  puppeteer.launch({
    browser: 'firefox',
    executablePath: process.env.FIREFOX ?? onPath('firefox-esr'),
    extraPrefsFirefox: {
      'network.proxy.type': 1,
      'network.proxy.http': '127.0.0.1',
      'network.proxy.http_port': ownPort,
      'network.proxy.ssl': '127.0.0.1',
      'network.proxy.ssl_port': ownPort,
      'network.proxy.failover_direct': false,
      'network.proxy.allow_bypass': false,
      'network.dns.disabled': true,
      'network.captive-portal-service.enabled': false,
      'network.connectivity-service.enabled': false,
    },
  });
