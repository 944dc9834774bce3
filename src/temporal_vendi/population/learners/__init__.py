"""DQN, PPO and TD3 behind one interface."""
