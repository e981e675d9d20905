import { execFileSync } from 'node:child_process';

import { chromium } from 'playwright-core';

import { url } from './gateway.js';

/** Starts the browser that CHROMIUM names, or else the one on PATH. */
export function launch() {
  const executablePath = process.env.CHROMIUM ?? execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

export async function signIn(page, key, route = '') {
  await page.goto(`${url}/ui/#/${route}`);
  await page.getByLabel('Key').fill(key);
  await page.keyboard.press('Enter');
  await page.getByRole('navigation').waitFor();
}
